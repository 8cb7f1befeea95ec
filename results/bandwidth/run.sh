# Run in this folder by `make results-bandwidth`, with the program in MARSIM.
set -eu
links=link.bandwidth=1Gbps..32Gbps:6log

"$MARSIM" search -p f1 -w resnet34 --budget 200 -o mapping.cfg >/dev/null
"$MARSIM" sweep -p f1 -w resnet34 -m mapping.cfg --vary $links --vary host.bandwidth=1Gbps..8Gbps:4log \
    --csv held.csv --plot held.svg >held.txt
"$MARSIM" sweep -p f1 -w resnet34 --method baseline --method best --budget 100 --vary $links \
    --csv searched.csv --plot searched.svg >searched.txt
