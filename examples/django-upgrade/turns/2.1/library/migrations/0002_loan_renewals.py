from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("library", "0001_initial")]
    operations = [migrations.AddField(model_name="loan", name="renewals", field=models.IntegerField(db_default=0))]
