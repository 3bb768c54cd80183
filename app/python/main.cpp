// The wheel's `warpsight`. It shares the engine with the Python module.

#include "app/python/interface.h"

int main(int argc, char** argv) {
  return warpsight_main(argc, argv);
}
