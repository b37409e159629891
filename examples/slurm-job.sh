#!/bin/bash
# A Slurm job that archives its own run. Submit it from a login node:
#
#     sbatch slurm-job.sh ./solver large.dat
#
# and afterwards, there or from cron, send what waits:
#
#     perfvault sync
#
#SBATCH --job-name=solver
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=32
#SBATCH --cpus-per-task=2
#SBATCH --time=01:00:00
#SBATCH --exclusive
set -euo pipefail

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}

# A program that calls PAPI's high-level API counts these on every rank, and record picks the files up.
# Each job gets its own directory for them, so that jobs started from one place do not mix.
export PAPI_EVENTS=PAPI_TOT_CYC,PAPI_TOT_INS,PAPI_L2_TCM
export PAPI_OUTPUT_DIRECTORY=$PWD/papi-$SLURM_JOB_ID

# Application, input, machine and layout come from the command and from Slurm. Compute nodes often have no
# network, so --offline leaves the run in the spool, which is in the shared home directory.
perfvault record --offline -- srun --cpus-per-task="$OMP_NUM_THREADS" "$@"
