/* The Luhn check digit of a number that is not negative. */
int check_digit(int number) {
	int sum = 0;
	for (int twice = 1; number > 0; number /= 10, twice = !twice) {
		int digit = number % 10 * (twice ? 2 : 1);
		sum += digit / 10 + digit % 10;
	}
	return (10 - sum % 10) % 10;
}
