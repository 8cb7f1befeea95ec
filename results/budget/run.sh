# shellcheck shell=sh
# Run in this folder by `make results-budget`, with the program in MARSIM.
set -eu

for network in mobilenetv2 resnet50; do
    echo limit,cost,latency_s,one_design_s,machine >$network.csv
    for limit in 20 40 80 160 320 480; do
        "$MARSIM" search -p package.cfg -w $network --dtype int8 --limit cost=$limit --json |
            jq -r --arg limit $limit '[$limit, .cost, .latency_s,
                ([.compared[1:][] | select(.is_allowed) | .latency_s] | min),
                ([.machine[] | "\(.count) \(.design)"] | join(" + "))] | map(tostring) | join(",")' >>$network.csv
    done
done
gnuplot chart.gp
