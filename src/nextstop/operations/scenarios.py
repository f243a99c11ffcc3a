"""The operator's rules for lists, experiments with them, and how people respond."""

from nextstop.core.records.scenarios import Experiment, RowResponses, Scenario
from nextstop.operations.arguments import (
    Boosts,
    Categories,
    Flag,
    Id,
    Kinds,
    PlaceIds,
    RadiusKm,
    Variant,
    Where,
)
from nextstop.operations.table import Door, Route, operation


class ScenarioOperations(Door):
    @operation("operator", "repeatable", "PUT /v1/scenarios/{name}")
    def set_scenario(
        self,
        name: Id,
        *,
        where: Where | None = None,
        kinds: Kinds | None = None,
        categories: Categories | None = None,
        open_only: Flag = False,
        radius_km: RadiusKm | None = None,
        exclude: PlaceIds = (),
        boost: Boosts = (),
    ) -> Scenario:
        """Store filters and boosts under a name, in place of any that it had.

        From the next answer, they hold for lists that give this `scenario`, beside the list's own.

        Args:
            name: Up to 40 letters, digits, hyphens and underscores. The scenario `default` holds
                for lists that name none.
            where: Give only places with these tags, as for `discover`.
            kinds: Give only places of these [kinds](kinds.md).
            categories: Give only places with one of these categories or labels.
            open_only: Leave out places that are not known to be open, too.
            radius_km: Give only places this near, where the person's position is known.
            exclude: Leave out these place ids, at most 10,000.
            boost: Raise or lower some places, as for `discover`.

        Returns:
            The scenario.

        Raises:
            InputError: No public place has a key of `where`, or there are 200 scenarios already.

        Example:
            >>> engine.set_scenario("coffee", kinds=["cafe"]).rules
            {'kinds': ['cafe']}
            >>> {item.kind for item in engine.discover("ann", scenario="coffee")}
            {'cafe'}
        """
        return self._ask(ScenarioOperations.set_scenario, locals())

    @operation("operator", "reads", Route("GET /v1/scenarios", envelope="items"))
    def scenarios(self) -> list[Scenario]:
        """List the scenarios.

        Returns:
            The scenarios, by name.

        Example:
            >>> engine.scenarios()
            []
        """
        return self._ask(ScenarioOperations.scenarios, locals())

    @operation("operator", "repeatable", "DELETE /v1/scenarios/{name}")
    def remove_scenario(self, name: Id) -> None:
        """Delete a scenario. A list that names it is then refused.

        Args:
            name: Its name. If there is none, nothing happens.

        Raises:
            InputError: An experiment is running on it.

        Example:
            >>> engine.remove_scenario("coffee")
        """
        self._ask(ScenarioOperations.remove_scenario, locals())

    @operation("operator", "repeatable", "PUT /v1/experiments/{name}")
    def start_experiment(
        self, name: Id, b: Variant, a: Variant | None = None, scenario: Id = "default"
    ) -> Experiment:
        """Split users between two variants of a scenario. Each user always gets the same one.

        Args:
            name: A new name, by the rules for a scenario's.
            b: What half of the users get beside the scenario: arguments of `set_scenario`, or a
                `model`, which is `built-in`, `counting` or `popular`.
            a: The same for the other half. By default they get the scenario and the model in use.
            scenario: The scenario's name. It can have one experiment at a time.

        Returns:
            The experiment, with no results yet.

        Example:
            >>> engine.start_experiment("simpler", {"model": "counting"}).winner is None
            True
        """
        return self._ask(ScenarioOperations.start_experiment, locals())

    @operation("operator", "repeatable", "POST /v1/experiments/{name}/stop")
    def stop_experiment(self, name: Id) -> Experiment:
        """End an experiment, and keep its results. Everyone gets the scenario as it is again.

        Args:
            name: Its name.

        Returns:
            The experiment.

        Example:
            >>> started = engine.start_experiment("near", {"radius_km": 2})
            >>> engine.stop_experiment("near").stopped >= started.started
            True
        """
        return self._ask(ScenarioOperations.stop_experiment, locals())

    @operation("monitor", "reads", Route("GET /v1/experiments", envelope="items"))
    def experiments(self) -> list[Experiment]:
        """Compare each experiment's variants, by the events that cite their lists.

        Returns:
            The experiments, the latest first.

        Example:
            >>> engine.experiments()
            []
        """
        return self._ask(ScenarioOperations.experiments, locals())

    @operation("monitor", "reads", Route("GET /v1/click-rates", envelope="items"))
    def click_rates(self) -> list[RowResponses]:
        """Say how people have responded to each sort of list, by the events of the last 90 days.

        Returns:
            An item for each row, scenario and model that a `shown` event has cited.

        Example:
            >>> engine.click_rates()
            []
        """
        return self._ask(ScenarioOperations.click_rates, locals())
