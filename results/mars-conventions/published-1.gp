# To redraw, run `gnuplot published-1.gp` in this folder.
set output "published-1.svg"
set encoding utf8
set terminal svg size 960,521 font "sans,16" noenhanced background "white"
$dots << END
51.6951 0.800
64.4492 0.900
65.9718 1.000
70.4362 1.100
68.4039 1.200
19.5055 1.800
56.2768 1.900
57.7134 2.000
51.6773 2.100
47.8258 2.200
58.997 2.800
63.8056 2.900
72.0005 3.000
74.1153 3.100
69.2062 3.200
19.3334 3.800
49.725 3.900
45.8312 4.000
48.8978 4.100
39.3269 4.200
55.7 4.800
53.9858 4.900
55.6037 5.000
53.9717 5.100
53.4344 5.200
12.7889 5.800
36.0967 5.900
14.1093 6.000
9.05732 6.100
7.57652 6.200
END
set arrow from first 32.2, graph 0 to first 32.2, graph 1 nohead front dashtype 2 linewidth 2
set label "published mean, 32.2%" at first 32.2, graph 1 offset 0,0.8 center
set xlabel "Reduction in latency (%)"
set yrange [0.4:6.6]
set ytics nomirror scale 0 ("All charged, sets span groups" 1, \
    "All charged, sets within groups" 2, \
    "Free reshards, sets span groups" 3, \
    "Free reshards, sets within groups" 4, \
    "Free collectives too, sets span groups" 5, \
    "Free collectives too, sets within groups" 6)
set yrange [6.6:0.4]
set xrange [0.000000000e+00:7.782102301e+01]
set xtics nomirror
set border 3
set grid xtics linetype 1 linecolor rgb "#e0e0e0"
set tmargin 2
set key at screen 0.01, screen 0.01 left bottom horizontal maxcols 2 reverse Left samplen 2
plot "published-1.dat" using ($2 / 2):1:($2 / 2):(0.35) with boxxyerror fillstyle solid noborder linecolor rgb "#9ecae1" title "our mean", \
     $dots with points pointtype 7 pointsize 0.45 linecolor rgb "#08306b" title "one row"
