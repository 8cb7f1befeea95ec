# Run in this folder by `make results-megatron`, with the program in MARSIM.
set -eu
"$MARSIM" validate megatron --csv errors.csv --plot errors.svg >errors.txt
