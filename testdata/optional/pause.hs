-- rts_pause stops a busy thread, lists the threads, and lets the pausing thread run Haskell.
import Control.Concurrent
import Control.Monad
import Data.IORef
import Foreign
import Foreign.C

foreign import ccall safe "while_paused" whilePaused :: Ptr CLong -> StablePtr (IO ()) -> IO CInt

main :: IO ()
main = alloca $ \counter -> do
  poke counter 0
  ran <- newIORef (0 :: Int)
  busy <- forkIO (forever (peek counter >>= poke counter . (+ 1) >> newIORef () >> yield))
  action <- newStablePtr (modifyIORef' ran (+ 1))
  whilePaused counter action >>= print
  readIORef ran >>= print
  killThread busy
