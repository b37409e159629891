import { useCallback, useMemo, useRef, useState } from "preact/hooks";
import { type ApiError, asApiError, request } from "../../api/client";
import type { ListedRun, RunPage } from "../../api/types";
import { type Query, withQuery } from "../../lib/router";

export const PAGE_SIZE = 200;

interface RunPages {
  runs: ListedRun[];
  /** Absent once the last page is in. */
  loadMore: (() => void) | undefined;
  error: ApiError | undefined;
}

/** The first page of a listing and those that scrolling has added to it. */
export function useRunPages(first: RunPage, query: Query): RunPages {
  const [later, setLater] = useState<{ after: RunPage; pages: RunPage[]; error?: ApiError }>();
  const asked = useRef<RunPage>(undefined);
  const current = later?.after === first ? later : undefined;
  const pages = useMemo(() => current?.pages ?? [first], [current, first]);
  const last = pages.at(-1) ?? first;
  const path = withQuery("runs", { ...query, limit: PAGE_SIZE, cursor: last.next });

  const loadMore = useCallback(() => {
    if (asked.current === last) return;
    asked.current = last;
    request<RunPage>(path).then(
      (page) => asked.current === last && setLater({ after: first, pages: [...pages, page] }),
      (error: unknown) => {
        asked.current = undefined;
        setLater({ after: first, pages, error: asApiError(error) });
      },
    );
  }, [first, pages, last, path]);

  const runs = useMemo(() => pages.flatMap((page) => page.runs), [pages]);
  return { runs, loadMore: last.next ? loadMore : undefined, error: current?.error };
}
