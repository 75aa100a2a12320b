import unittest

from shop.discount import discounted


class Codes(unittest.TestCase):
    def test_known(self) -> None:
        self.assertEqual(discounted(1000, "WELCOME"), 900)

    def test_unknown(self) -> None:
        self.assertEqual(discounted(1000, "GUESS"), 1000)
