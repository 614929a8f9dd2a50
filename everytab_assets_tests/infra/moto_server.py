"""moto's server, with the four calls of the AWS provider's that it lacks."""

import json

from moto.budgets.responses import BudgetsResponse
from moto.server import main


def describe_subscribers_for_notification(self):
    budget = self.backend.budgets[self._get_param("AccountId")][self._get_param("BudgetName")]
    wanted = self._get_param("Notification")
    return json.dumps(
        {"Subscribers": next(each.subscribers for each in budget.notifications if each.details == wanted)}
    )


if __name__ == "__main__":
    BudgetsResponse.describe_subscribers_for_notification = describe_subscribers_for_notification
    BudgetsResponse.list_tags_for_resource = lambda _: json.dumps({"ResourceTags": []})
    BudgetsResponse.tag_resource = lambda _: "{}"
    BudgetsResponse.update_budget = lambda _: "{}"
    main()
