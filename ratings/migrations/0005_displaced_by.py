from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ratings", "0004_skipped_at_end"),
    ]

    operations = [
        migrations.AddField(
            model_name="participant",
            name="displaced_by",
            field=models.PositiveIntegerField(null=True),
        ),
    ]
