"""The workloads as mrfast job files: ordinary `mapper` and `reducer` functions."""
