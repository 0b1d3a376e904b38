! Allocates as Fortran does: by statement, for automatic arrays, in intrinsics and for I/O.
module store
  implicit none
  real(8), allocatable :: grid(:), chosen(:)
contains
  subroutine explicit(n)
    integer, intent(in) :: n
    allocate(grid(n)) ! blamed: explicit
    grid = 1
  end subroutine

  subroutine intrinsic(n)
    integer, intent(in) :: n
    chosen = pack(grid, grid < n) ! blamed: intrinsic
  end subroutine

  subroutine output()
    integer :: unit
    open(newunit=unit, file='/dev/null', form='unformatted') ! blamed: output
  end subroutine

  subroutine automatic(n)
    integer, intent(in) :: n
    real(8) :: work(n)
    call random_number(work)
    write(*, '(f12.1)') sum(work)
  end subroutine
end module

program arrays
  use store
  call explicit(200000)
  call intrinsic(2)
  call output()
  call automatic(1000000)
end program
