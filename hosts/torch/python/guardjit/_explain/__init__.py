"""Why a call missed: explain() and report()."""
