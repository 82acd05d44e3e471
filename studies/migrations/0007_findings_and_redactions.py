import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0006_default_model"),
    ]

    operations = [
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "response",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="studies.response",
                    ),
                ),
                ("basis", models.CharField(max_length=32)),
                ("tells", models.JSONField()),
                ("digest", models.CharField(max_length=24)),
                ("words", models.PositiveIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="post",
            name="findings",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="post",
            name="scanned",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.CreateModel(
            name="Redaction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("post_key", models.CharField(max_length=200)),
                ("texts", models.JSONField()),
                ("salt", models.CharField(max_length=32)),
                ("words", models.JSONField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="redactions", to="studies.study"
                    ),
                ),
            ],
        ),
    ]
