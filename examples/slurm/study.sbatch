#!/usr/bin/env bash
# Runs a study as a job array, in a folder that all nodes share, and then reports on it:
#
#   job=$(sbatch --parsable examples/slurm/study.sbatch paper --out runs/paper)
#   sbatch --dependency="afterany:$job" --wrap "arlarena report runs/paper"
#
# Submitting it again goes on with whatever did not finish. For another number of shards, add --array=1-N.
#SBATCH --job-name=arlarena-study
#SBATCH --array=1-5
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=1G
#SBATCH --time=02:00:00
#SBATCH --requeue
set -euo pipefail

# Slurm's SIGTERM at the time limit makes the runs under way save a checkpoint.
exec arlarena study "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --jobs "$SLURM_CPUS_PER_TASK"
