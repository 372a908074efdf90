"""mrjob's runners for clusters, which many scripts import and never use."""

from mrfast.compat.mrjob.names import OTHER_RUNNERS
from mrfast.compat.mrjob.util import refused

DataprocJobRunner = refused("DataprocJobRunner", OTHER_RUNNERS)
EMRJobRunner = refused("EMRJobRunner", OTHER_RUNNERS)
HadoopJobRunner = refused("HadoopJobRunner", OTHER_RUNNERS)
