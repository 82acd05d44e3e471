from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("generation", "0003_judges_and_probes"),
    ]

    operations = [
        migrations.AddField(
            model_name="budget",
            name="runs",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="budget",
            name="unreported_calls",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="budget",
            name="unreported_cost",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="budget",
            name="unreported_tokens",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="guess",
            name="texts",
            field=models.CharField(blank=True, max_length=12),
        ),
        migrations.AddField(
            model_name="score",
            name="texts",
            field=models.CharField(blank=True, max_length=12),
        ),
        migrations.AlterField(
            model_name="budget",
            name="most_cost",
            field=models.FloatField(default=0),
        ),
        migrations.AlterField(
            model_name="budget",
            name="most_tokens",
            field=models.PositiveBigIntegerField(default=0),
        ),
    ]
