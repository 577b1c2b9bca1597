#!/bin/sh
# One plan as a Slurm array job. Every task takes a whole node, since a neighbour would disturb its figures.
#
#   sbatch --array=1-4 slurm.sbatch b2 b3 --profile paper
#   tollgate report results/job-JOBID/*
#
# Run `tollgate run b1 --profile quick` once beforehand: it builds the kit, which the nodes then share.
#
#SBATCH --job-name=tollgate
#SBATCH --array=1-4
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=12:00:00
#SBATCH --open-mode=append
#SBATCH --output=tollgate-%A-%a.log
set -eu

# The array has to count from 1, without gaps. To go on with one task, see docs/long-runs.md.
shard=$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
exec tollgate run "$@" --shard "$shard" --resume --out "results/job-${JOB:-$SLURM_ARRAY_JOB_ID}/${shard%/*}"
