/* Parses the matrix that `nvidia-smi topo -m` prints, which shows how each pair of devices is connected. */
#pragma once

#include "sim/platform/readers/format.h"

/* The PCIe paths that two devices can have between them, from near to far. */
enum pcie_distance { PCIE_UNKNOWN, PCIE_PIX, PCIE_PXB, PCIE_PHB, PCIE_NODE, PCIE_SYS };

/* A cell that shows NVLinks hides the distance. The diagonal has neither. */
struct matrix_cell {
    enum pcie_distance distance;
    int nvlinks;
};

struct matrix {
    int gpu_count, device_count; /* the GPUs come first; the others are taken for NICs */
    struct matrix_cell *cells;   /* symmetric */
    struct place *gpu_places;
};

static inline struct matrix_cell *matrix_at(const struct matrix *matrix, int row, int column)
{
    return &matrix->cells[row * matrix->device_count + column];
}

bool matrix_recognise(const char *text, struct arena *scratch);
bool matrix_read(const struct platform_source *source, struct matrix *matrix);
