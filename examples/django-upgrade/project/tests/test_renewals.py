from django.db import connection

from library.models import Loan


def test_the_database_sets_renewals(db):
    with connection.cursor() as cursor:
        cursor.execute("insert into library_loan (title, due) values ('Kim', '2030-01-01 00:00:00')")
    assert Loan.objects.get().renewals == 0
