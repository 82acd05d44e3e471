from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0003_tally"),
    ]

    operations = [
        migrations.AddField(
            model_name="throttle",
            name="on_trial",
            field=models.JSONField(default=list),
        ),
    ]
