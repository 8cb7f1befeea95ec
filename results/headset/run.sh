# shellcheck shell=sh
# Run in this folder by `make results-headset`, with the program in MARSIM.
set -eu

"$MARSIM" search -p soc.cfg -s headset.cfg --objective cost --save-platform cheapest.cfg >cheapest.txt
echo mappings,responses_s,missed >compared.csv
"$MARSIM" search -p cheapest.cfg -s headset.cfg --json |
    jq -r '.compared[] | "\(.name),\(.latency_s),\(.missed)"' >>compared.csv

# The cheapest machine on which each network, alone, is in time.
echo network,cost >alone.csv
for job in mobilenetv2:16.66ms alexnet:16.66ms resnet50:33.33ms resnet34:33.33ms; do
    "$MARSIM" search -p soc.cfg -w "${job%:*}" --dtype int8 --objective cost --limit "latency=${job#*:}" --json |
        jq -r '"\(.workload),\(.cost)"' >>alone.csv
done
gnuplot chart.gp
