from datetime import datetime

from django.test import TestCase
from django.utils.timezone import utc

from library.models import Loan


class LoanTests(TestCase):
    def test_the_earliest_comes_first(self):
        late = Loan.objects.create(title="Emma", due=datetime(2030, 2, 1, tzinfo=utc))
        early = Loan.objects.create(title="Kim", due=datetime(2030, 1, 1, tzinfo=utc))
        self.assertQuerysetEqual(Loan.objects.all(), [early, late])
