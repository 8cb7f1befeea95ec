# To redraw, run `gnuplot published-2.gp` in this folder.
set output "published-2.svg"
set encoding utf8
set terminal svg size 960,274 font "sans,16" noenhanced background "white"
$dots << END
1.38894 0.764
1 0.792
1 0.819
2.47926 0.847
1 0.875
1 0.903
3.66157 0.931
1.49561 0.958
1 0.986
1.38894 1.014
1 1.042
1 1.069
1.86455 1.097
1.61981 1.125
1 1.153
2.49367 1.181
2.5817 1.208
1.03246 1.236
1.38894 1.764
1 1.792
1 1.819
2.47926 1.847
1 1.875
1 1.903
3.66157 1.931
1.49561 1.958
1 1.986
1.38894 2.014
1 2.042
1 2.069
7.35652 2.097
3.23394 2.125
1 2.153
10.3738 2.181
5.29168 2.208
1.03246 2.236
END
set arrow from first 1.78, graph 0 to first 1.78, graph 1 nohead front dashtype 2 linewidth 2
set label "published largest, 1.78x" at first 1.78, graph 1 offset 0,0.8 center
set xlabel "Speed-up"
set yrange [0.4:2.6]
set ytics nomirror scale 0 ("against data" 1, \
    "against data on all" 2)
set yrange [2.6:0.4]
set xrange [0.000000000e+00:1.089244032e+01]
set xtics nomirror
set border 3
set grid xtics linetype 1 linecolor rgb "#e0e0e0"
set tmargin 2
set key at screen 0.01, screen 0.01 left bottom horizontal maxcols 2 reverse Left samplen 2
plot "published-2.dat" using ($2 / 2):1:($2 / 2):(0.35) with boxxyerror fillstyle solid noborder linecolor rgb "#9ecae1" title "our largest", \
     $dots with points pointtype 7 pointsize 0.45 linecolor rgb "#08306b" title "one row"
