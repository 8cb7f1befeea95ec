# shellcheck shell=sh
# Run in this folder by `make results-depth-first`, with the program in MARSIM.
set -eu

# study NAME SIZES OPTIONS...: searches at each size of buffer, with and without depth-first runs.
study() {
    name=$1
    sizes=$2
    shift 2
    echo buffer_kib,variant,latency_s,traffic_bytes >"$name.csv"
    for size in $sizes; do
        for variant in depth-first layer-by-layer; do
            without=$([ $variant = depth-first ] || echo --without=depth-first)
            "$MARSIM" search "$@" --dtype int8 --weights stream --budget 500 --set "accelerators.memory=${size}KiB" \
                ${without:+"$without"} --json |
                jq -r --arg row "$size,$variant" '"\($row),\(.latency_s),\(.traffic_bytes)"' >>"$name.csv"
        done
    done
}

study mobilenetv2 "2048 1024 512 256 128 64" -p zcu102 --set dpu.count=1 -w mobilenetv2
study vgg16 "1024 512 256 192 128" -p set-4x4 -w vgg16 --until pool5
study resnet50 "1024 512 384 256" -p set-4x4 -w resnet50 --batch 4
gnuplot chart.gp
