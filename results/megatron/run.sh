# Run in this folder by `make results-megatron`, with the program in MARSIM.
set -eu
"$MARSIM" validate ../runs/megatron.csv --csv errors.csv --plot errors.svg >errors.txt
