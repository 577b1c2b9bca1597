"""What this machine has and allows: probes, privilege, tuning and the lock."""
