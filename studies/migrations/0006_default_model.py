from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0005_raw_texts"),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="default_model",
            field=models.CharField(default="full", max_length=20),
        ),
    ]
