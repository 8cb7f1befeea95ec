#!/bin/bash
# Runs a sweep as a Slurm job array, one shard a task, and then merges the shards in a job that waits for them.
# The script submits itself for both, so arguments reach marsim as they were typed, through no other shell.
set -euo pipefail

usage() {
    cat >&2 <<'END'
usage: sweep.sh SHARDS FOLDER SWEEP-OPTION... [-- MERGE-OPTION...]
  FOLDER          gets the shards, their logs, and report.txt; every node must see it
  SWEEP-OPTION    those of `marsim sweep`, but for -o, -j and --shard
  MERGE-OPTION    those of `marsim merge`: --csv, --plot, --html, --target, --json
  MARSIM          the program; default: marsim on PATH
  MARSIM_SBATCH   more options for sbatch, split at spaces, as "--partition=short --cpus-per-task=16"
END
    exit 2
}

run_shard() {
    local marsim=$1 shards=$2 folder=$3 shard=$SLURM_ARRAY_TASK_ID
    exec "$marsim" sweep "${@:4}" -j "$SLURM_CPUS_ON_NODE" --shard "$shard/$shards" -o "$folder/shard-$shard.jsonl"
}

run_merge() {
    local marsim=$1 shards=$2 folder=$3 files=() shard
    for ((shard = 1; shard <= shards; shard++)); do
        files+=("$folder/shard-$shard.jsonl")
    done
    exec "$marsim" merge "${files[@]}" "${@:4}"
}

submit() {
    [[ $# -ge 3 && $1 =~ ^[1-9][0-9]*$ ]] || usage
    local shards=$1 folder=$2 sweep=() options marsim array merge
    shift 2
    while [[ $# -gt 0 && $1 != -- ]]; do
        sweep+=("$1")
        shift
    done
    marsim=$(command -v "${MARSIM:-marsim}") || {
        echo "sweep.sh: ${MARSIM:-marsim} is not a program; set MARSIM to marsim's path" >&2
        exit 2
    }
    read -ra options <<<"${MARSIM_SBATCH:-}"
    mkdir -p -- "$folder"
    folder=$(realpath -- "$folder")
    local logs=${folder//%/%%} # sbatch reads a log's name as a pattern

    array=$(sbatch --parsable --job-name=marsim-sweep "${options[@]}" --array="1-$shards" \
        --output="$logs/shard-%a.log" "$0" --as-shard "$marsim" "$shards" "$folder" "${sweep[@]}")
    array=${array%%;*}
    # After a failure too: merge then names the shard at fault, where afterok would leave it queued for ever.
    merge=$(sbatch --parsable --job-name=marsim-merge "${options[@]}" --dependency="afterany:$array" \
        --output="$logs/report.txt" "$0" --as-merge "$marsim" "$shards" "$folder" "${@:2}")
    echo "Job $array runs $shards shards; job ${merge%%;*} then writes $folder/report.txt."
}

case ${1:-} in
--as-shard) run_shard "${@:2}" ;;
--as-merge) run_merge "${@:2}" ;;
*) submit "$@" ;;
esac
