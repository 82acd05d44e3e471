from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ratings", "0003_entry_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="skipped_at_end",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
