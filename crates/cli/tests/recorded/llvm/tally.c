static int square(int value) { return value * value; }

int tally(const int *values, int count) {
  int total = 0;
  for (int at = 0; at < count; at++) total += square(values[at]);
  return total;
}
