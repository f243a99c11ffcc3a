"""How the service is doing."""

from typing import Any

from nextstop.core.records.monitoring import MonitorReport, Span
from nextstop.operations.table import Door, operation


class MonitorOperations(Door):
    @operation("monitor", "reads", "GET /v1/status")
    def status(self) -> dict[str, Any]:
        """Say what is stored, and which model is in use.

        Returns:
            The folder as `"home"`; the counts of `"users"`, `"places"`, `"visits"` and `"fixes"`;
            the name of the `"model"`; and as `"training"` the fields of its `TrainReport`, or
            None if no model has been trained. `"model_problem"` is None, or says why the stored
            model cannot be used.

        Example:
            >>> status = engine.status()
            >>> status["fixes"], status["model"], status["training"]
            (12084, 'built-in', None)
        """
        return self._ask(MonitorOperations.status, locals())

    @operation("monitor", "reads", "GET /v1/monitoring")
    def monitoring(self, span: Span = "day") -> MonitorReport:
        """Give all that the operator's page shows. None of it is about one user.

        Args:
            span: `day`, `week`, `month` or `quarter`.

        Returns:
            The figures, with the live hit rate and anything that needs attention.

        Example:
            >>> len(engine.monitoring("week").steps)
            28
        """
        return self._ask(MonitorOperations.monitoring, locals())
