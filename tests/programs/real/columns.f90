! Four OpenMP threads fill 100 allocatable columns, which stay allocated.
program columns
  implicit none
  type column
    integer, allocatable :: values(:)
  end type
  type(column), save :: table(100)
  integer :: i, total

  total = 0
  !$omp parallel do num_threads(4) reduction(+:total)
  do i = 1, size(table)
    call fill_column(table(i), i)
    total = total + sum(table(i)%values)
  end do
  print '(i0)', total

contains

  subroutine fill_column(filled, value)
    type(column), intent(inout) :: filled
    integer, intent(in) :: value
    allocate(filled%values(1000))
    filled%values = value
  end subroutine
end program
