set terminal svg size 760,340 font "sans,11" background "white"
set output "chart.svg"
set datafile separator ","
set title "Four networks on the cheapest machine"
set ylabel "Mean responses, summed (ms)"
set yrange [0:*]
set offsets 0.6, 0.6, 10, 0
set boxwidth 0.6
set style fill solid 0.5
set grid ytics
unset key
plot "compared.csv" skip 1 using 0:(1e3 * $2):xticlabels(1) with boxes, \
     "compared.csv" skip 1 using 0:(1e3 * $2):(sprintf("%d missed", $3)) with labels offset 0, 0.8
