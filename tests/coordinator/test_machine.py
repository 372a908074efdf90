import pytest

from mrfast.model import machine

VERSION_1 = {
    "membership": "4:memory:/jobs/one\n3:cpu,cpuacct:/jobs/one\n",
    "memory/jobs/one/memory.limit_in_bytes": "9223372036854771712",
    "memory/jobs/memory.limit_in_bytes": "104857600",
    "cpu/jobs/one/cpu.cfs_quota_us": "50000",
    "cpu/jobs/one/cpu.cfs_period_us": "100000",
}
VERSION_2 = {
    "membership": "0::/jobs/one\n",
    "jobs/one/memory.max": "max",
    "jobs/memory.max": "104857600",
    "jobs/one/cpu.max": "max 100000",
    "cpu.max": "100000 100000",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_the_tightest_cgroup_sets_the_defaults(files, tmp_path, monkeypatch):
    for name, contents in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(contents)
    monkeypatch.setattr(machine, "CGROUPS", str(tmp_path))
    monkeypatch.setattr(machine, "MEMBERSHIP", str(tmp_path / "membership"))
    assert (machine.usable_cores(), machine.usable_memory()) == (1, 100 << 20)
