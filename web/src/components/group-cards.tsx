import type { JSX } from "preact";
import type { Group } from "../api/types";
import { GROUPS, GROUP_TITLES } from "../lib/format";
import { Card } from "./layout";

interface GroupCardsProps<Row> {
  groups: Map<Group, Row[]>;
  tableOf: (rows: Row[], title: string) => JSX.Element;
}

/** A card for each group of metrics that has rows, always in the same order. */
export function GroupCards<Row>({ groups, tableOf }: GroupCardsProps<Row>): JSX.Element {
  return (
    <>
      {GROUPS.map((group) => {
        const rows = groups.get(group);
        return (
          rows && (
            <Card key={group} title={GROUP_TITLES[group]}>
              {tableOf(rows, GROUP_TITLES[group])}
            </Card>
          )
        );
      })}
    </>
  );
}
