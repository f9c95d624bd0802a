int sfact(int x);

void accumulate(int x, int *product)
{
    if (x > 1) {
        *product *= x;
        accumulate(x - 1, product);
    }
}

int main(void) { return sfact(5); }
