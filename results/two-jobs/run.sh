# Run in this folder by `make results-two-jobs`, with the program in MARSIM.
set -eu
mkdir -p mappings

search() {
    "$MARSIM" search -p f1 --budget 300 "$@" >/dev/null
}

search -w resnet34 --pin whole.pin.cfg -o mappings/resnet34.whole.cfg
search -w alexnet --pin whole.pin.cfg -o mappings/alexnet.whole.cfg
search -w resnet34 --pin left.pin.cfg -o mappings/resnet34.left.cfg
search -w alexnet --pin right.pin.cfg -o mappings/alexnet.right.cfg

for scenario in shared split; do
    "$MARSIM" simulate -p f1 -s $scenario.cfg --offsets 16 >$scenario.txt
done
