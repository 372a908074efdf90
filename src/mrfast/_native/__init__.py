"""The kernels: everything that runs once per record, key or byte.

A pair goes from a driver (`drivers`, or the `vm`) into a `sink`. The sink before a shuffle is the
`collector`, which encodes (`keys`, `values`), groups, sorts (`sort`) and writes a `runfile`.
`merge` and `groups` read runs back for a reducer. `pairfile` and `textout` are the final sinks.

Each module's .pxd is its table of contents. The kernels hold the GIL and assume a little-endian
CPU. None imports numpy until it needs a large buffer, which keeps small jobs quick to start.
"""
