from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def owners_keep_spending(apps: Any, schema_editor: Any) -> None:
    rights, members = apps.get_model("console", "Rights"), apps.get_model("console", "Member")
    owners = set(members.objects.filter(role="owner").values_list("user", flat=True))
    rights.objects.bulk_create(rights(user_id=owner, may_spend=True) for owner in sorted(owners))


class Migration(migrations.Migration):
    dependencies = [
        ("console", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Rights",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("only_reads", models.BooleanField(default=False)),
                ("may_spend", models.BooleanField(default=False)),
                ("signed_out_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rights", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.RunPython(owners_keep_spending, migrations.RunPython.noop),
    ]
