# To redraw, run `gnuplot published-1.gp` in this folder.
set output "published-1.svg"
set encoding utf8
set terminal svg size 960,213 font "sans,16" noenhanced background "white"
$dots << END
1.98898 0.764
2.22489 0.792
1.49224 0.819
3.74051 0.847
3.73194 0.875
1.77345 0.903
5.69078 0.931
6.18056 0.958
3.96989 0.986
1.98898 1.014
2.22489 1.042
1.49224 1.069
2.67696 1.097
3.35035 1.125
1.45526 1.153
3.64749 1.181
5.33584 1.208
1.67899 1.236
END
set arrow from first 2, graph 0 to first 2, graph 1 nohead front dashtype 2 linewidth 2
set label "published largest, 2.00x" at first 2, graph 1 offset 0,0.8 center
set xlabel "Speed-up"
set yrange [0.4:1.6]
set ytics nomirror scale 0 ("against gpipe" 1)
set yrange [1.6:0.4]
set xrange [0.000000000e+00:6.489586804e+00]
set xtics nomirror
set border 3
set grid xtics linetype 1 linecolor rgb "#e0e0e0"
set tmargin 2
set key at screen 0.01, screen 0.01 left bottom horizontal maxcols 2 reverse Left samplen 2
plot "published-1.dat" using ($2 / 2):1:($2 / 2):(0.35) with boxxyerror fillstyle solid noborder linecolor rgb "#9ecae1" title "our largest", \
     $dots with points pointtype 7 pointsize 0.45 linecolor rgb "#08306b" title "one row"
