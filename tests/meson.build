# The tests run against an installed copy, so their programs are installed too.
test_programs = get_option('libexecdir') / 'cupost/tests'

subdir('clients')
subdir('fuzz')
subdir('doubles')
subdir('unit')
