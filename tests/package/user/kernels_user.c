/* A user's program in C, which has only emitted sources. */
#include <stdio.h>

#include "other_scale.h"
#include "scale.h"

int main(void) {
  const double x = 2;
  double y = 0;
  double other = 0;
  if (scale(1, &x, &y) != 0 || other_scale(1, &x, &other) != 0) return 1;
  printf("%g\n", y);
  return y == other ? 0 : 1;
}
