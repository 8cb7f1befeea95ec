# To redraw, run `gnuplot published-2.gp` in this folder.
set output "published-2.svg"
set encoding utf8
set terminal svg size 960,336 font "sans,16" noenhanced background "white"
$dots << END
39.6748 0.775
34.9412 0.825
36.2939 0.875
32.7325 0.925
33.296 0.975
43 1.025
45.2112 1.075
49.4262 1.125
50.4897 1.175
51.6884 1.225
50.9085 1.775
47.4691 1.825
41.0238 1.875
38.7333 1.925
34.8406 1.975
48.9563 2.025
50.0762 2.075
52.4556 2.125
52.0388 2.175
52.0817 2.225
73.2851 2.775
70.142 2.825
61.2064 2.875
55.7157 2.925
43.6436 2.975
55.936 3.025
55.964 3.075
55.7835 3.125
54.9751 3.175
53.7373 3.225
END
set arrow from first 63, graph 0 to first 63, graph 1 nohead front dashtype 2 linewidth 2
set label "published mean, 63.0%" at first 63, graph 1 offset 0,0.8 right
set xlabel "Reduction in latency (%)"
set yrange [0.4:3.6]
set ytics nomirror scale 0 ("against h2h" 1, \
    "against unadapted h2h" 2, \
    "against h2h by its own rules" 3)
set yrange [3.6:0.4]
set xrange [0.000000000e+00:7.694939271e+01]
set xtics nomirror
set border 3
set grid xtics linetype 1 linecolor rgb "#e0e0e0"
set tmargin 2
set key at screen 0.01, screen 0.01 left bottom horizontal maxcols 2 reverse Left samplen 2
plot "published-2.dat" using ($2 / 2):1:($2 / 2):(0.35) with boxxyerror fillstyle solid noborder linecolor rgb "#9ecae1" title "our mean", \
     $dots with points pointtype 7 pointsize 0.45 linecolor rgb "#08306b" title "one row"
