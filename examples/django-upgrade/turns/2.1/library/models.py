from django.db import models


class Loan(models.Model):
    title = models.CharField(max_length=200)
    due = models.DateTimeField()
    renewals = models.IntegerField(db_default=0)

    class Meta:
        ordering = ["due"]
