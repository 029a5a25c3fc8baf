mr_add_plugin(once-input SOURCES once.c LIBRARIES mr_common)
