mr_use(snappy)
mr_use(libdeflate)
mr_add_plugin(snappy SOURCES snappy.c blocks.c unpack.c pairs.c
  LIBRARIES mr_common PkgConfig::snappy PkgConfig::libdeflate)
mr_add_plugin(snappy-reader SOURCES reader.c unpack.c pairs.c LIBRARIES mr_common)
