-- hs_try_putmvar from foreign threads and from both kinds of call: it wakes a taker, fills an
-- empty MVar, leaves a full one alone, and frees the stable pointer.
import Control.Concurrent
import Control.Monad
import Data.Maybe
import Foreign
import Foreign.C
import GHC.Conc
import System.Mem
import System.Mem.Weak

foreign import ccall unsafe "put_later" putLater :: StablePtr PrimMVar -> Ptr CInt -> CInt -> IO ()
foreign import ccall unsafe "hs_try_putmvar" putUnsafe :: CInt -> StablePtr PrimMVar -> IO ()
foreign import ccall safe "hs_try_putmvar" putSafe :: CInt -> StablePtr PrimMVar -> IO ()

viaThread :: CInt -> IO CInt
viaThread n = alloca $ \result -> do
  done <- newEmptyMVar
  sp <- newStablePtrPrimMVar done
  putLater sp result n
  takeMVar done >> peek result

main :: IO ()
main = do
  viaThread 21 >>= print
  outs <- forM [1 .. 8] $ \t -> do
    out <- newEmptyMVar
    out <$ forkIO (forM [1 .. 25] (\i -> viaThread (t * i) <* when (i == 10) performMajorGC) >>= putMVar out . sum)
  mapM takeMVar outs >>= print

  forM_ [putUnsafe 0, putSafe 0, putUnsafe (-1), putSafe (-1)] $ \put -> do
    box <- newEmptyMVar :: IO (MVar ())
    weak <- mkWeakMVar box (pure ())
    replicateM_ 2 (newStablePtrPrimMVar box >>= put)
    threadDelay 200000 -- the put may be left for the scheduler to finish
    takeMVar box
    again <- tryTakeMVar box
    performMajorGC
    held <- isJust <$> deRefWeak weak
    print (again, held)
