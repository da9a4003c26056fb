/* Steps a million springs with an emitted kernel, and compares them with a plain loop's. */
#include <stdio.h>

#include "spring_step.h"

enum { count = 1000000 };
static double states[count][2];
static double next[count][2];

int main(void) {
  const double dt = 0.01;
  const double stiffness = 4;
  for (int at = 0; at < count; ++at) states[at][0] = states[at][1] = 1.0 / (at + 1);

  if (spring_step(count, dt, states[0], stiffness, next[0]) != 0) {
    fprintf(stderr, "%s\n", spring_step_error());
    return 1;
  }

  int same = 0;
  for (int at = 0; at < count; ++at) {
    const double velocity = states[at][1] - stiffness * states[at][0] * dt;
    same += next[at][1] == velocity && next[at][0] == states[at][0] + velocity * dt;
  }
  printf("%d of %d have the same bits\n", same, count);
  return same == count ? 0 : 1;
}
