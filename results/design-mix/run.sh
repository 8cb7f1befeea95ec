# shellcheck shell=sh
# Run in this folder by `make results-design-mix`, with the program in MARSIM.
set -eu
mkdir -p mappings

for design in channels groups; do
    echo "sets = ({ accelerators = \"chiplet[0-15]\"; design = \"$design\"; });" >pin.cfg
    "$MARSIM" search -p package.cfg -w mobilenetv2 --dtype int8 --pin pin.cfg -o "mappings/$design.cfg" >/dev/null
done
rm pin.cfg
"$MARSIM" search -p package.cfg -w mobilenetv2 --dtype int8 -o mappings/mixed.cfg >mixed.txt
"$MARSIM" simulate -p package.cfg -w mobilenetv2 --dtype int8 \
    -m mappings/channels.cfg -m mappings/groups.cfg -m mappings/mixed.cfg >compared.txt
