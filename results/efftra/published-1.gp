# To redraw, run `gnuplot published-1.gp` in this folder.
set output "published-1.svg"
set encoding utf8
set terminal svg size 960,274 font "sans,16" noenhanced background "white"
$dots << END
1.97868 0.764
1.71331 0.792
1.48739 0.819
2.95627 0.847
2.06444 0.875
2.35041 0.903
4.95047 0.931
4.9654 0.958
4.63791 0.986
1.97868 1.014
1.71331 1.042
1.48739 1.069
2.45644 1.097
1.97947 1.125
1.59405 1.153
3.11989 1.181
4.69758 1.208
2.23418 1.236
2.08727 1.764
1.84879 1.792
1.91011 1.819
2.7952 1.847
2.58481 1.875
2.27944 1.903
4.12446 1.931
6.90405 1.958
3.44776 1.986
2.08727 2.014
1.84879 2.042
1.91011 2.069
2.05141 2.097
2.18289 2.125
1.96473 2.153
2.87493 2.181
5.46247 2.208
2.45515 2.236
END
set arrow from first 2, graph 0 to first 2, graph 1 nohead front dashtype 2 linewidth 2
set label "published largest, 2.00x" at first 2, graph 1 offset 0,0.8 center
set xlabel "Speed-up"
set yrange [0.4:2.6]
set ytics nomirror scale 0 ("Roofline" 1, \
    "Calibrated V100" 2)
set yrange [2.6:0.4]
set xrange [0.000000000e+00:7.249253498e+00]
set xtics nomirror
set border 3
set grid xtics linetype 1 linecolor rgb "#e0e0e0"
set tmargin 2
set key at screen 0.01, screen 0.01 left bottom horizontal maxcols 2 reverse Left samplen 2
plot "published-1.dat" using ($2 / 2):1:($2 / 2):(0.35) with boxxyerror fillstyle solid noborder linecolor rgb "#9ecae1" title "our largest", \
     $dots with points pointtype 7 pointsize 0.45 linecolor rgb "#08306b" title "one row"
